#pragma once
#include "minimal/quiet.h"

namespace __rein_std {}
namespace std {
using namespace ::__rein_std;
}
