"""Host-side libraries."""
