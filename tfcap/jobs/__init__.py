"""Running a long job so that it can be resumed, here or on Apache Beam."""
