"""What is worked out from a policy or a result: values, samples, explanations and plots."""
