La cocinera prepara tranquilamente 12 empanadas calientes para los vecinos del barrio.
¿Cuántos pescadores compraron redes nuevas en Vigo?
Nuestros abuelos cantaban, bailaban y dormían al aire libre.
Trabajamos felizmente; ellas escribieron 3,5 páginas larguísimas.
perritos comen rápido verdes ventanas abrimos suavemente Marta ex-alcalde
