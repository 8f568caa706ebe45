# A bush detector that is small enough to train from scratch on a processor. Plain convolutions run near its
# peak, and one stride-16 head is enough for bushes from 20 px wide to the whole frame.
nc: 1
activation: torch.nn.ReLU()
bare_head: true

backbone:
  - [-1, 1, Conv, [16, 3, 2]]
  - [-1, 1, Conv, [32, 3, 2]] # stride 4
  - [-1, 1, Conv, [64, 3, 2]] # stride 8
  - [-1, 1, Bottleneck, [64]]
  - [-1, 1, Conv, [128, 3, 2]] # stride 16
  - [-1, 2, Bottleneck, [128]]
  - [-1, 1, Conv, [192, 3, 2]] # stride 32
  - [-1, 2, Bottleneck, [192]]
  - [-1, 1, SPPF, [192, 5]]

head:
  - [-1, 1, nn.Upsample, [None, 2, nearest]]
  - [[-1, 5], 1, Concat, [1]]
  - [-1, 1, Conv, [128, 1, 1]]
  - [-1, 2, Bottleneck, [128]]
  - [[-1], 1, Detect, [nc]]
