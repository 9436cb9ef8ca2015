coordctl undrain w1
