"""What every package may use: errors, the kernel decorator, safe files and the executor."""
