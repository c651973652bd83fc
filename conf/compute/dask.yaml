# The scheduler of a running cluster, such as tcp://127.0.0.1:8786
address: ???
