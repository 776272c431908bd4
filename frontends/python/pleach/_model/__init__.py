"""A model at a fixed accuracy: what `pleach.onnx.tune` and `pleach.torch.tune` share."""
