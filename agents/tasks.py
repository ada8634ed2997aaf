from agents.knowledge import articles, crawls
from jobs import lanes

lanes.READING.task(articles.INDEX, articles.index)
lanes.READING.task(crawls.SYNC, crawls.sync)
