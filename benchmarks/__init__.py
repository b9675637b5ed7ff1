"""Speed and accuracy beside the fastest peers."""
