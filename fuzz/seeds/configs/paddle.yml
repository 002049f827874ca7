Preprocess:
- {type: Resize, target_size: [800, 1333], keep_ratio: true}
- {type: NormalizeImage, mean: 0.5, std: 0.5}
- {type: PadStride, stride: 32}
