#include "tensorrt_llm/miniature.h"

int tensorrt_llm::headSize(int hiddenSize, int heads)
{
    return hiddenSize / heads;
}
