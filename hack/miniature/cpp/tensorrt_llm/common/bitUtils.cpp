#include "tensorrt_llm/miniature.h"

int tensorrt_llm::lowestBit(int value)
{
    return value & -value;
}
