"""What every other module may use: saved files, CSV cells, outputs and temporary storage."""
