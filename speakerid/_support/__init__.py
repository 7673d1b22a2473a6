"""What every layer leans on and none owns: array types, names, progress, interrupts and threads."""
