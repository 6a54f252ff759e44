#pragma once
/* In C++, its names are keywords. */
