#include "tensorrt_llm/miniature.h"

int tensorrt_llm::tokensLeft(int limit, int generated)
{
    return limit - generated;
}
