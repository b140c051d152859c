"""From source files to objects, libraries and executables."""
