"""Examples as sharded TFRecords with a manifest."""
