"""What feeds the engine. Each study turns a config into a Dataset."""
