"""The files and pictures that a user asks for, written without replacing anything that they would miss."""
