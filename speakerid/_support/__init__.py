"""What every layer leans on and none owns: array types, names, progress, interrupts, threads and output files."""
