"""Makes the models: data, Keras backbones, training, int8 export and evaluation."""
