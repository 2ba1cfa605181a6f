# Only `path` is required. Format, splits and sizes come from the files and their metadata.
datasets:
  cifar10:
    path: /data/tfds/cifar10
    catalog: cifar10 # also compare with the published sizes
  reviews:
    path: ~/datasets/reviews
    splits: {train: 25_000, test: 5_000}
