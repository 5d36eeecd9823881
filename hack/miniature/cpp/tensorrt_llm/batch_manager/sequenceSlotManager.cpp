#include "tensorrt_llm/miniature.h"

int tensorrt_llm::freeSlots(int slots, int sequences)
{
    return slots - sequences;
}
