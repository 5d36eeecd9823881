#include "tensorrt_llm/miniature.h"

int tensorrt_llm::ceilDiv(int dividend, int divisor)
{
    return (dividend + divisor - 1) / divisor;
}
