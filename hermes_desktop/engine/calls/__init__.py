"""The pipeline that every request takes, with its gates and filters; consent; history."""
