// Small functions and constants of Ascend C that are plain C++.
#pragma once
