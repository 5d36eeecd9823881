#include "tensorrt_llm/miniature.h"

int tensorrt_llm::alignUp(int size, int alignment)
{
    return ceilDiv(size, alignment) * alignment;
}
