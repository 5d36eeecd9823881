#include "tensorrt_llm/miniature.h"

int tensorrt_llm::isFinal(int limit, int generated)
{
    return tokensLeft(limit, generated) <= 0;
}
