import tensorrt_llm


def main():
    print(f"TensorRT-LLM {tensorrt_llm.__version__} for {', '.join(tensorrt_llm.cuda_architectures())}")
