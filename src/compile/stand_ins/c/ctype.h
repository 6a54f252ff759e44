#pragma once
/* A GPU has none of its functions. */
