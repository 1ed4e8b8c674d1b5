"""Following each axis of a tensor through the operations of a forward pass.

A ReLU's output does not say whether it is (samples, channels, length) or (steps, samples, units), and sizes
may coincide. The operations that made it do say, so they are watched as the model runs. No extra pass is run.
"""
