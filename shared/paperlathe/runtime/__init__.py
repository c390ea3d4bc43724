"""What runs a job: its log and store, the delivery of events, and the workers."""
