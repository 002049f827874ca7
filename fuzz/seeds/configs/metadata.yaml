task: detect
stride: 32
imgsz: [640, 640]
names:
  0: cat
