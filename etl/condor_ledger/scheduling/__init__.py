"""Unattended operation: the steps that Airflow's tasks and systemd's services run."""
