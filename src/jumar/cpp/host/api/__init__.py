"""The functions that host code may call. Each is declared once, in C++, beside the Python that serves it."""
