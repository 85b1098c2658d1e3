"""`nan8 convert` and `nan8 check`. They need NumPy, and neither PyTorch nor a GPU."""
