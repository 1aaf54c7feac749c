"""What is going on now: the jobs in the queues, and the state of the machines."""
