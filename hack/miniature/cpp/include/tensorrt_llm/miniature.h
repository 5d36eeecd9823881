#pragma once

// No standard header is included, because parsing one would cost more than the whole build.
namespace tensorrt_llm
{
int alignUp(int size, int alignment);
int lowestBit(int value);
int bytesForBits(int bits);
int ceilDiv(int dividend, int divisor);
int bufferBytes(int elements, int bits);
int headSize(int hiddenSize, int heads);
int topK(int requested, int vocabulary);
int worldSize(int tensorRanks, int pipelineRanks);
int attentionScores(int tokens);
int gemmTiles(int rows, int columns);
int gridSize(int elements);
int requestsThatFit(int freeBlocks, int tokens);
int cacheBlocks(int tokens);
int tokensLeft(int limit, int generated);
int microBatches(int requests, int batchSize);
int iterations(int requests, int tokens);
int sequenceLength(int prompt, int generated);
int isFinal(int limit, int generated);
int digitValue(int character);
int adapterWeights(int rank, int hiddenSize);
int freeSlots(int slots, int sequences);
int contextChunks(int tokens, int chunkSize);
} // namespace tensorrt_llm
