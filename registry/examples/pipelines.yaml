# The tf.data pipeline that a team trains on, audited as training would see it.
datasets:
  ranking-feed:
    path: /data/ranking
    factory: feeds/ranking.py:make # relative to this file
    args: {vocabulary: v3}
    batched: true
    input_pipelines: 4 # one call for each worker; the counts must add up
    repeatable: true # the shuffle is seeded
    splits:
      train: 90000
      stream: {steps: 500} # endless by design
