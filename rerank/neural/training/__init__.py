"""Training the networks with torch, and exporting them to ONNX."""
