"""A latent space of programs (LEAPS): the VAE, its grammar-masked decoder, and its training."""
