# Keyed by name and config. Other distributions of the same name may have other sizes.
source: TensorFlow Datasets catalog, as of TFDS 4.9.10
datasets:
  ag_news_subset:
    version: 1.0.0
    splits: {train: 120000, test: 7600}
    classes: 4
  cats_vs_dogs:
    version: 4.0.1
    splits: {train: 23262}
    image: [null, null, 3]
    classes: 2
  cifar10:
    version: 3.0.2
    splits: {train: 50000, test: 10000}
    image: [32, 32, 3]
    classes: 10
  cifar100:
    version: 3.0.2
    splits: {train: 50000, test: 10000}
    image: [32, 32, 3]
    classes: 100
  coco/2017:
    version: 1.1.0
    splits: {train: 118287, validation: 5000, test: 40670}
    image: [null, null, 3]
    classes: 80
  fashion_mnist:
    version: 3.0.1
    splits: {train: 60000, test: 10000}
    image: [28, 28, 1]
    classes: 10
  food101:
    version: 2.0.0
    splits: {train: 75750, validation: 25250}
    image: [null, null, 3]
    classes: 101
  imagenet2012:
    version: 5.1.0
    splits: {train: 1281167, validation: 50000}
    image: [null, null, 3]
    classes: 1000
  imagenette/160px:
    version: 1.0.0
    splits: {train: 12894, validation: 500}
    image: [null, null, 3]
    classes: 10
  imagenette/160px-v2:
    version: 1.0.0
    splits: {train: 9469, validation: 3925}
    image: [null, null, 3]
    classes: 10
  imagenette/320px:
    version: 1.0.0
    splits: {train: 12894, validation: 500}
    image: [null, null, 3]
    classes: 10
  imagenette/320px-v2:
    version: 1.0.0
    splits: {train: 9469, validation: 3925}
    image: [null, null, 3]
    classes: 10
  imagenette/full-size:
    version: 1.0.0
    splits: {train: 12894, validation: 500}
    image: [null, null, 3]
    classes: 10
  imagenette/full-size-v2:
    version: 1.0.0
    splits: {train: 9469, validation: 3925}
    image: [null, null, 3]
    classes: 10
  imdb_reviews/plain_text:
    version: 1.0.0
    splits: {train: 25000, test: 25000, unsupervised: 50000}
    classes: 2
  kmnist:
    version: 3.0.1
    splits: {train: 60000, test: 10000}
    image: [28, 28, 1]
    classes: 10
  mnist:
    version: 3.0.1
    splits: {train: 60000, test: 10000}
    image: [28, 28, 1]
    classes: 10
  oxford_flowers102:
    version: 2.1.1
    splits: {train: 1020, validation: 1020, test: 6149}
    image: [null, null, 3]
    classes: 102
  squad/v1.1:
    version: 3.0.0
    splits: {train: 87599, validation: 10570}
  stl10:
    version: 1.0.0
    splits: {train: 5000, test: 8000, unlabelled: 100000}
    image: [96, 96, 3]
    classes: 10
  svhn_cropped:
    version: 3.1.0
    splits: {train: 73257, test: 26032, extra: 531131}
    image: [32, 32, 3]
    classes: 10
  tf_flowers:
    version: 3.0.1
    splits: {train: 3670}
    image: [null, null, 3]
    classes: 5
