# A shared server: cheap checks often, full reads at night, and alerts.
defaults:
  schedule: {stat: every 15m, scan: "0 23 * * mon-sat", pipeline: "0 23 * * sun"}
  timezone: Europe/Berlin
  window: "22:00-06:00" # deep runs pause for the working day
  max_read_rate: 200MB/s
  notify: data-team@example.org

roots: # new data there is told of, and `auditor discover --update` adds it
  - path: ${DATA_ROOT:-/data}
    exclude: [/users]

datasets:
  street-scenes:
    path: ${DATA_ROOT:-/data}/street-scenes
    format: tfrecord
    splits:
      train: {size: 840000, files: "train-*", shards: 512}
      validation: 20000
    features:
      image/encoded: {type: image, shape: [null, null, 3]}
      image/class/label: {type: int, min: 0, max: 18}
      weather: {type: string, values: [dry, rain, snow], optional: true}
    manifest: SHA256SUMS # the publisher's sums, checked in the same read
    duplicates: {by: image/encoded, max_overlap: 0.1%}
    waive:
      - {code: oddity, files: "train-00077-*", reason: one scan is CMYK, until: 2030-01-31}

  click-logs:
    path: s3://example-logs/clicks
    format: parquet
    feed: {every: 1h, late: 3h, timezone: UTC} # new partitions may join; old ones must stay as they are
    max_drift: 0.4
    splits:
      train: {min_size: 1_000_000, files: "**/*.parquet"}
