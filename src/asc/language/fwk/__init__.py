"""Pipes, queues and buffers."""
