source: The classic TFRecord conversion of ILSVRC 2012, as Graphcore's examples read it
datasets:
  imagenet:
    converted_to: tfrecord
    splits:
      train: {size: 1281167, files: "train*", shards: 1024}
      validation: {size: 50000, files: "validation*", shards: 128}
    aliases: {test: validation}
    image: [null, null, 3]
    classes: 1000
    features:
      image/encoded: {type: image}
      image/class/label: {type: int, min: 1, max: 1000}
