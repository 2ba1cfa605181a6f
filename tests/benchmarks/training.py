"""An epoch of `open_split` against tf.data's own readers, which check next to nothing. Above 1, we are faster."""

import auditor
from tests.benchmarks import workloads
from tests.benchmarks.measure import Figure, quickest
from tests.benchmarks.table_workloads import built, clicks_csv

BATCH_SIZE = 256


def epoch(root):
    import tensorflow as tf

    def examples(files):
        scalar = tf.io.FixedLenFeature
        wanted = {"id": scalar([], tf.string), "label": scalar([], tf.int64), "x": scalar([8], tf.float32)}
        return tf.data.TFRecordDataset(files).batch(BATCH_SIZE).map(lambda each: tf.io.parse_example(each, wanted))

    def table(files):
        return tf.data.experimental.make_csv_dataset(files, BATCH_SIZE, num_epochs=1, shuffle=False)

    for name, folder, records, theirs in (
        ("small Examples", workloads.tfrecord(root, "tiny", 800_000), 800_000, examples),
        ("CSV of 25 columns", built(root, clicks_csv, 300_000), 300_000, table),
    ):
        ours = auditor.open_split(str(folder / "data"), "train", batch_size=BATCH_SIZE).pipeline
        plain = theirs(sorted(map(str, (folder / "data").iterdir()))).prefetch(tf.data.AUTOTUNE)
        times = quickest(3, *(lambda each=each: auditor.evaluate_size(each, batched=True) for each in (ours, plain)))
        yield Figure(f"{name}: records a second", records / times[0], "")
        yield Figure(f"{name}: against tf.data", times[1] / times[0], "x")
