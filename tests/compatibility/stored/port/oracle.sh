cp "$1" input.npy
cp "$1" reference.npy
