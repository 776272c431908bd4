# `make` builds the design for XDNA2, and `make run` tests and times it on the NPU.
# These commands have never been given to AMD's tools.
KERNEL = products.cpp

ifeq ($(and $(PEANO_INSTALL_DIR),$(MLIR_AIE_INSTALL_DIR)),)
$(error set PEANO_INSTALL_DIR and MLIR_AIE_INSTALL_DIR, as mlir-aie's utils/env_setup.sh does)
endif

.PHONY: all run
.DELETE_ON_ERROR:

all: build/design.xclbin

run: all
	python3 test.py

build:
	mkdir build

build/kernel.o: $(wildcard *.cpp *.hpp) | build
	"$(PEANO_INSTALL_DIR)/bin/clang++" --target=aie2p-none-unknown-elf -std=c++20 -O2 -DNDEBUG \
	  -I "$(MLIR_AIE_INSTALL_DIR)/include" -D__AIE_API_AIE_ADF_HPP__ \
	  -DAIE_API_EMULATE_BFLOAT16_MMUL_WITH_BFP16 -c $(KERNEL) -o $@

build/design.mlir: design.py | build
	python3 design.py > $@

build/design.xclbin: build/design.mlir build/kernel.o
	cd build && "$(MLIR_AIE_INSTALL_DIR)/bin/aiecc" --alloc-scheme=basic-sequential \
	  --peano "$(PEANO_INSTALL_DIR)" --get-xclbin --xclbin-name=design.xclbin \
	  --get-npu-insts --npu-insts-name=insts.bin design.mlir
