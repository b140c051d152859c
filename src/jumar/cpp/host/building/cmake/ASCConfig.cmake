# Adds the language ASC, which jumar-cc compiles. Use it as `find_package(ASC)`, before `project(... LANGUAGES ASC)`.
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")

# A plain C++ target finds ACL here, and any target the vendor's libraries that it names.
include_directories(SYSTEM "$<$<NOT:$<COMPILE_LANGUAGE:ASC>>:${CMAKE_CURRENT_LIST_DIR}/include>")
link_directories("${CMAKE_CURRENT_LIST_DIR}/lib64")
include("${CMAKE_CURRENT_LIST_DIR}/Toolkit.cmake" OPTIONAL)
foreach(language C CXX)
  string(APPEND CMAKE_${language}_STANDARD_LIBRARIES " \"${CMAKE_CURRENT_LIST_DIR}/lib64/libascendcl.a\" -pthread")
endforeach()

# CANN's second name for a command of CMake's.
macro(ascendc_compile_definitions)
  target_compile_definitions(${ARGV})
endmacro()
