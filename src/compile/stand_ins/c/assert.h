#pragma once
#include "minimal/empty.h"
