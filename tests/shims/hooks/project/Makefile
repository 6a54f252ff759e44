# A project for a GPU that the CPU device is not, which asks for no PTX.
NVCC := $(realpath $(shell command -v nvcc))

check: optimised shared
	./optimised
	./shared

optimised: main.cu scale.cu
	$(NVCC) -dlto -arch=sm_90 $^ -o $@

shared: main.cu
	$(NVCC) -gencode arch=compute_86,code=sm_86 -cudart shared -include scale.cu $< -o $@
